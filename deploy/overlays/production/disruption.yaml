apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: zonetide-worker
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: zonetide, app.kubernetes.io/component: worker}
