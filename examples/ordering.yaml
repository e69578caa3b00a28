# In the morning the queue comes up, then the worker once the queue is ready, then the CronJob. At night, the reverse.
apiVersion: v1
kind: Namespace
metadata:
  name: billing
  annotations:
    downscaler/uptime: Mon-Fri 07:00-20:00 Europe/Berlin
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: queue
  namespace: billing
  annotations:
    downscaler/wake-order: "-1"
spec:
  replicas: 1
  serviceName: queue
  selector:
    matchLabels: { app: queue }
  template:
    metadata:
      labels: { app: queue }
    spec:
      containers:
        - { name: queue, image: "rabbitmq:4" }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  namespace: billing
spec:
  replicas: 2
  selector:
    matchLabels: { app: worker }
  template:
    metadata:
      labels: { app: worker }
    spec:
      containers:
        - { name: worker, image: "busybox:1", command: [sleep, infinity] }
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: invoices
  namespace: billing
spec:
  schedule: "*/30 * * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - { name: invoices, image: "busybox:1", command: [date] }
