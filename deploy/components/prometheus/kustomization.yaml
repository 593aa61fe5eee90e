# For a Prometheus that finds pods by these annotations, and adds a `namespace` label.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: zonetide-worker
      spec:
        template:
          metadata:
            annotations:
              prometheus.io/scrape: "true"
              prometheus.io/port: "6066"
              prometheus.io/path: /metrics
