{{ required "set a licence key" .Values.key }}
