apiVersion: v1
kind: Service
metadata:
  name: redis
spec:
  selector: {app.kubernetes.io/component: redis}
  ports: [{port: 6379, targetPort: database}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: redis
spec:
  serviceName: redis
  selector:
    matchLabels: {app.kubernetes.io/component: redis}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 5Gi}}
  template:
    metadata:
      labels: {app.kubernetes.io/component: redis}
    spec:
      volumes:
        - {name: passwords, secret: {secretName: deuce-redis}}
      containers:
        - name: database
          ports: [{name: database, containerPort: 6379}]
          image: docker.io/library/redis:8
          command: [bash, /scripts/start-redis, --bind, 0.0.0.0, --dir, /data]
          env: [{name: PASSWORD_FILE, value: /secrets/password}]
          resources:
            requests: {cpu: 50m, memory: 256Mi}
            limits: {memory: 2Gi}
          volumeMounts: [{name: data, mountPath: /data}]
