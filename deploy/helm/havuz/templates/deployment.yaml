{{- if eq (empty .Values.urlSecret) (empty .Values.configSecret) }}
{{- fail "set one of urlSecret and configSecret" }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "havuz.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  # So that one pod has drained before a rollout starts the next, which serverConnections counts on.
  minReadySeconds: {{ add .Values.drain.clientSeconds .Values.drain.transactionSeconds }}
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      {{- include "havuz.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "havuz.selector" . | nindent 8 }}
      annotations:
        checksum/settings: {{ include "havuz.settings" . | sha256sum }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.drain.clientSeconds .Values.drain.transactionSeconds }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "havuz.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: havuz
          image: {{ printf "%s:%s" (required "set image.repository" .Values.image.repository) (toString (default .Chart.AppVersion .Values.image.tag)) | quote }}
          {{- if .Values.configSecret }}
          args: [/etc/havuz-chart/chart.ini]
          {{- else }}
          args: [--env]
          envFrom:
            - configMapRef:
                name: {{ include "havuz.name" . }}
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: {{ quote .Values.urlSecret }}
                  key: DATABASE_URL
          {{- end }}
          ports:
            - name: postgres
              containerPort: 6432
            - name: http
              containerPort: 9127
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            # The image's stop signal follows, which lets open transactions finish.
            preStop:
              exec:
                command: [sleep, {{ quote .Values.drain.clientSeconds }}]
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.configSecret }}
            - {name: config, mountPath: /etc/havuz, readOnly: true}
            - {name: chart, mountPath: /etc/havuz-chart, readOnly: true}
            {{- end }}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 16Mi}
        {{- if .Values.configSecret }}
        - name: config
          secret:
            secretName: {{ quote .Values.configSecret }}
        - name: chart
          configMap:
            name: {{ include "havuz.name" . }}
        {{- end }}
