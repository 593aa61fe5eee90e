apiVersion: v1
kind: Service
metadata:
  name: zonetide-worker
  labels: {app.kubernetes.io/name: zonetide, app.kubernetes.io/component: worker}
spec:
  selector: {app.kubernetes.io/name: zonetide, app.kubernetes.io/component: worker}
  ports:
    - {name: http, port: 6066, targetPort: http}
