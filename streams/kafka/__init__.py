"""The Faust app and the Kafka clients around the engine."""
