apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: zonetide-demo
resources:
  - namespace.yaml
  - ../../base
  - kafka.yaml
  - kafka-service.yaml
  - replay.yaml
images:
  - {name: zonetide, newName: zonetide, newTag: 0.1.0}
configMapGenerator:
  - name: zonetide
    behavior: merge
    literals:
      - ZONETIDE_BROKER=kafka:9092
  - name: kafka
    files: [server.properties]
