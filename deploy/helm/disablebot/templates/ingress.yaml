{{- with .Values.ingress }}
{{- if .host }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $.Release.Name }}
  annotations: {{ .annotations | toJson }}
spec:
  {{- if .className }}
  ingressClassName: {{ .className | quote }}
  {{- end }}
  {{- if .tlsSecretName }}
  tls:
    - hosts: [{{ .host | quote }}]
      secretName: {{ .tlsSecretName | quote }}
  {{- end }}
  rules:
    - host: {{ .host | quote }}
      http:
        paths:
          {{- /* Only the public paths are listed, because /metrics has no sign-in. */}}
          {{- range $path := list "/" "/webhook" "/repos" "/gpus" "/static" "/sign-in" "/sign-out" "/setup" "/healthz" "/readyz" }}
          - path: {{ $path }}
            pathType: {{ eq $path "/" | ternary "Exact" "Prefix" }}
            backend:
              service:
                name: {{ $.Release.Name }}
                port: {name: http}
          {{- end }}
{{- end }}
{{- end }}
