# A Prometheus rule file, in a ConfigMap. Its groups are also a PrometheusRule's `spec`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: zonetide-alerts
    files: [alerts.yaml]
    options:
      disableNameSuffixHash: true
      labels: {prometheus_rule: "1"}
