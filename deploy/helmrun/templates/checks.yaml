{{- /* These values may hold a password or a key by mistake, which an error from the schema would quote. */}}
{{- range $scheme, $address := pick (.Values.proxy | default dict) "https" "http" }}
  {{- if not (regexMatch `^((https?|socks5h?)://[^/@\s]+/?)?$` $address) }}
    {{- fail (printf "proxy.%s must be like http://proxy.example.com:3128, with no password. Put one that has a password in a Secret, as %s_PROXY, and name that in envFromSecret" $scheme (upper $scheme)) }}
  {{- end }}
{{- end }}

{{- range $i, $mirror := .Values.policy.mirrors }}
  {{- range $field, $address := $mirror }}
    {{- if not (regexMatch `^([a-z]+://)?([^:/@\s]+@)?[^/@=\s]*[^:/@=\s](/[^=\s]*)?$` $address) }}
      {{- fail (printf "policy.mirrors[%d].%s must be an address such as oci://registry.example.com/team, with no password" $i $field) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- with .Values.caCertificates }}
  {{- $blocks := regexFindAll `-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----` . -1 }}
  {{- if or (not $blocks) (ne (len $blocks) (len (regexFindAll "-----BEGIN" . -1))) }}
    {{- fail "caCertificates must be the PEM text of whole certificates, and no key: use --set-file caCertificates=ca.crt" }}
  {{- end }}
  {{- /* Linux starts no program with a variable of 128 KiB. */}}
  {{- if gt (len .) 120000 }}
    {{- fail "caCertificates is longer than 120,000 bytes: give your own authorities only, since the public ones are trusted already" }}
  {{- end }}
{{- end }}

{{- /* Helm carries values over, and the chart in a checkout needs this one. */}}
{{- if and (index (.Chart.Annotations | default dict) "helmrun.dev/controller-image") .Values.controller.image (not .Values.runner.image) }}
  {{- fail "controller.image is set without runner.image, so the controller and its steps may be of different versions. If it is left from an earlier installation, use helmrun install, or add --set controller.image= --take-ownership --force-conflicts. Otherwise set both" }}
{{- end }}
