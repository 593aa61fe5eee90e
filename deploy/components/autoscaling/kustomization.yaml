# Needs an adapter, such as prometheus-adapter, that serves zonetide_lag as a pod metric.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - autoscaler.yaml
patches:
  - target: {kind: Deployment, name: zonetide-worker}
    patch: |
      - {op: remove, path: /spec/replicas}
