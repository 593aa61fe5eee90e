# Plays generated logs at a window a second. Should it be restarted, it goes on where it was.
apiVersion: batch/v1
kind: Job
metadata:
  name: zonetide-replay
spec:
  backoffLimit: 10
  ttlSecondsAfterFinished: 600
  template:
    metadata:
      labels: {app.kubernetes.io/name: zonetide, app.kubernetes.io/component: replay}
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
          workingDir: /tmp
          command:
            - sh
            - -ec
            - |
              rm -f slots.csv packages.csv
              zonetide generate
              exec zonetide replay --slots slots.csv --packages packages.csv \
                --speed 900 --timeout 600 --append
          envFrom:
            - configMapRef: {name: zonetide}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
