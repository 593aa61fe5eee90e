# Grafana's sidecar loads any ConfigMap with this label.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: zonetide-dashboard
    files: [zonetide.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
