apiVersion: v1
kind: Service
metadata:
  name: postgres
spec:
  selector: {app.kubernetes.io/component: postgres}
  ports: [{port: 5432, targetPort: database}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: postgres
spec:
  serviceName: postgres
  selector:
    matchLabels: {app.kubernetes.io/component: postgres}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 20Gi}}
  template:
    metadata:
      labels: {app.kubernetes.io/component: postgres}
    spec:
      volumes:
        - {name: passwords, secret: {secretName: deuce-postgres}}
        - {name: socket, emptyDir: {}}
        - {name: shared-memory, emptyDir: {medium: Memory}}
      containers:
        - name: database
          ports: [{name: database, containerPort: 5432}]
          image: docker.io/library/postgres:18
          args: [postgres, -c, listen_addresses=0.0.0.0, -c, max_connections=200]
          env:
            - {name: POSTGRES_USER, value: deuce}
            - {name: POSTGRES_PASSWORD_FILE, value: /secrets/password}
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql}
            - {name: socket, mountPath: /var/run/postgresql}
            - {name: shared-memory, mountPath: /dev/shm}
