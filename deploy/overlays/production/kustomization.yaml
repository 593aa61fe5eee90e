# Edit this file. It needs a Secret named zonetide-kafka, with username, password and ca.crt.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: zonetide
images:
  - {name: zonetide, newName: example.com/zonetide, newTag: 0.1.0}
replicas:
  - {name: zonetide-worker, count: 3}
configMapGenerator:
  - name: zonetide
    behavior: merge
    literals:
      - ZONETIDE_BROKER=kafka.example.com:9093
      - ZONETIDE_PARTITIONS=8
      - ZONETIDE_SASL_MECHANISM=SCRAM-SHA-512
      - ZONETIDE_SASL_PASSWORD_FILE=/etc/zonetide/password
      - ZONETIDE_TLS_CA=/etc/zonetide/ca.crt
  # These appear in /config. Add your rules.py or policy.safetensors.
  - name: zonetide-files
    files: [zonetide.toml]
resources:
  - namespace.yaml
  - ../../base
  - disruption.yaml
  - network.yaml
patches:
  - {path: mounts.yaml, target: {kind: Deployment}}
  - {path: mounts.yaml, target: {kind: Job}}
  - path: spreading.yaml
components:
  - ../../components/prometheus
  - ../../components/alerts
  - ../../components/dashboard
  # - ../../components/autoscaling   # in place of `replicas`
