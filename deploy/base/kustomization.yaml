apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - topics.yaml
  - worker.yaml
  - service.yaml
configMapGenerator:
  - name: zonetide
    literals:
      - ZONETIDE_PREFIX=zonetide
