# One node, whose data goes with its pod.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kafka
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: kafka}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kafka}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: kafka
          image: apache/kafka:4.3.1
          command:
            - sh
            - -ec
            - |
              java kafka.tools.StorageTool format --ignore-formatted \
                -t zonetidezonetidezonetA -c /etc/node/server.properties
              exec java -Xmx512m kafka.Kafka /etc/node/server.properties
          env:
            - {name: CLASSPATH, value: /opt/kafka/libs/*}
          ports:
            - {name: kafka, containerPort: 9092}
          readinessProbe:
            tcpSocket: {port: kafka}
            periodSeconds: 2
          resources:
            requests: {cpu: 250m, memory: 768Mi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/node}
            - {name: data, mountPath: /var/kafka}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: kafka}}
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
