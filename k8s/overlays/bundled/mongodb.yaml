apiVersion: v1
kind: Service
metadata:
  name: mongodb
spec:
  selector: {app.kubernetes.io/component: mongodb}
  ports: [{port: 27017, targetPort: database}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: mongodb
spec:
  serviceName: mongodb
  selector:
    matchLabels: {app.kubernetes.io/component: mongodb}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 20Gi}}
  template:
    metadata:
      labels: {app.kubernetes.io/component: mongodb}
    spec:
      volumes:
        - {name: passwords, secret: {secretName: deuce-mongodb}}
      containers:
        - name: database
          ports: [{name: database, containerPort: 27017}]
          image: docker.io/library/mongo:7.0
          command: [bash, /scripts/start-mongodb, --bind_ip, 0.0.0.0, --dbpath, /data/db]
          env:
            - {name: HOME, value: /tmp}
            - {name: PASSWORD_FILE, value: /secrets/password}
          startupProbe:
            exec:
              command: [bash, /scripts/prepare-mongodb, "127.0.0.1:27017"]
            periodSeconds: 5
            timeoutSeconds: 30
            failureThreshold: 120
          # MongoDB sizes its cache by the limit.
          resources:
            requests: {cpu: 100m, memory: 1Gi}
            limits: {memory: 2Gi}
          volumeMounts: [{name: data, mountPath: /data/db}]
