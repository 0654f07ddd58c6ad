apiVersion: apps/v1
kind: Deployment
metadata:
  name: deuce
spec:
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
        prometheus.io/path: /q/metrics
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pause before stopping, then up to 25 s for requests and batches in hand.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: deuce}
      containers:
        - name: deuce
          image: deuce
          args: [serve, $(SERVICE)]
          env:
            - name: SERVICE
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['app.kubernetes.io/component']"}
            - {name: DEUCE_KEYS_DIR, value: /secrets}
            - {name: DEUCE_METRICS_LISTEN, value: "0.0.0.0:9090"}
          envFrom:
            - configMapRef: {name: deuce-settings}
            - secretRef: {name: deuce-databases}
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          # Liveness asks no database, so an outage or a long replay restarts nothing.
          livenessProbe:
            httpGet: {path: /q/health/live, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /q/health/ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # Keeps serving until every node has stopped sending it calls.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: keys, mountPath: /secrets, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: keys
          secret:
            secretName: deuce-keys
            defaultMode: 0440
            items: [{key: gateway-secret, path: gateway-secret}]
        - {name: tmp, emptyDir: {}}
