{{- range $role, $own := .Values.roles }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $.Release.Name }}-{{ $role }}
spec:
  replicas: {{ $own.replicas }}
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: disablebot
      app.kubernetes.io/instance: {{ $.Release.Name }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels: *labels
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8000"
    spec:
      automountServiceAccountToken: false
      # Or a Service called disablebot would set DISABLEBOT_PORT to a URL.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: disablebot
          image: {{ printf "%s:%s" $.Values.image.repository (default $.Chart.AppVersion $.Values.image.tag) | quote }}
          args: {{ concat (list "serve" "--role" $role) $own.args | toJson }}
          envFrom:
            - secretRef: {name: {{ $.Values.secretName | quote }}}
          env:
            {{- range $name, $value := $.Values.env }}
            - {name: {{ $name | quote }}, value: {{ $value | quote }}}
            {{- end }}
            {{- if $.Values.caConfigMap }}
            - {name: SSL_CERT_FILE, value: /etc/disablebot-ca/ca.crt}
            {{- end }}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources: {{ $own.resources | toJson }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            {{- if $.Values.caConfigMap }}
            - {name: ca, mountPath: /etc/disablebot-ca, readOnly: true}
            {{- end }}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        {{- if $.Values.caConfigMap }}
        - {name: ca, configMap: {name: {{ $.Values.caConfigMap | quote }}}}
        {{- end }}
{{- end }}
