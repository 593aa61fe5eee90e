apiVersion: apps/v1
kind: Deployment
metadata:
  name: each-workload
spec:
  template:
    spec:
      containers:
        - name: zonetide
          env:
            - {name: ZONETIDE_CONFIG, value: /config/zonetide.toml}
            - name: ZONETIDE_SASL_USERNAME
              valueFrom:
                secretKeyRef: {name: zonetide-kafka, key: username}
          volumeMounts:
            - {name: credentials, mountPath: /etc/zonetide, readOnly: true}
            - {name: files, mountPath: /config, readOnly: true}
      volumes:
        - {name: files, configMap: {name: zonetide-files}}
        - name: credentials
          secret: {secretName: zonetide-kafka, defaultMode: 288}  # 0440
