apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: zonetide-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: zonetide-worker}
  minReplicas: 2
  # More workers than partitions have nothing to do.
  maxReplicas: 8
  metrics:
    - type: Pods
      pods:
        metric: {name: zonetide_lag}
        target: {type: AverageValue, averageValue: 100k}
  behavior:
    scaleUp: {stabilizationWindowSeconds: 60}
    scaleDown: {stabilizationWindowSeconds: 900}
