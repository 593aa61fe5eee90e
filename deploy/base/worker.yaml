apiVersion: apps/v1
kind: Deployment
metadata:
  name: zonetide-worker
  labels: {app.kubernetes.io/name: zonetide, app.kubernetes.io/component: worker}
spec:
  replicas: 1
  # A new worker takes its share before an old one leaves.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  minReadySeconds: 5
  selector:
    matchLabels: {app.kubernetes.io/name: zonetide, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: zonetide, app.kubernetes.io/component: worker}
    spec:
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: zonetide
          image: zonetide:0.1.0
          command: [zonetide, worker, --web-host=0.0.0.0, --web-port=6066]
          envFrom:
            - configMapRef: {name: zonetide}
          ports:
            - {name: http, containerPort: 6066}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
          # One core decides and one learns, and both are busy only while catching up.
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
