apiVersion: batch/v1
kind: Job
metadata:
  name: zonetide-topics
  labels: {app.kubernetes.io/name: zonetide, app.kubernetes.io/component: topics}
  annotations:
    argocd.argoproj.io/hook: Sync
    kustomize.toolkit.fluxcd.io/force: enabled
spec:
  backoffLimit: 10
  # A Job cannot be changed, so it goes once it is done, and the next apply makes it anew.
  ttlSecondsAfterFinished: 600
  template:
    metadata:
      labels: {app.kubernetes.io/name: zonetide, app.kubernetes.io/component: topics}
    spec:
      restartPolicy: OnFailure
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
          command: [zonetide, topics]
          envFrom:
            - configMapRef: {name: zonetide}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {cpu: "1", memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
