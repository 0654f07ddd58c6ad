apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: every-database
spec:
  template:
    metadata:
      labels: {app.kubernetes.io/name: deuce-database}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      # All three images number their user 999.
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: database
          readinessProbe:
            tcpSocket: {port: database}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: passwords, mountPath: /secrets, readOnly: true}
            - {name: scripts, mountPath: /scripts, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: scripts, configMap: {name: database-scripts}}
        - {name: tmp, emptyDir: {}}
