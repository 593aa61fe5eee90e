apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: zonetide
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: zonetide}
  policyTypes: [Ingress, Egress]
  # The status page and the metrics have no sign-in, so only Prometheus's namespace may reach them.
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports:
        - {port: http}
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
        # Kafka's usual ports. Change these if its brokers advertise others.
        - {port: 9092, endPort: 9098}
