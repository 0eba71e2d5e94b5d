package preview_test

import (
	"strings"
	"testing"
)

const storage = `{{- if .Values.claim }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ .Values.claim }} }
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
{{- end }}`

func annotated(release, annotation string) string {
	return strings.Replace(release, "metadata: {", "metadata: {annotations: {"+annotation+"}, ", 1)
}

func TestDiffMarksAChangeThatDropsOrReinstallsData(t *testing.T) {
	r := newRig(t, app("1.0.0", storage))
	r.write("web.yaml", release("web", "values: {claim: data}"))
	r.write("other.yaml", release("other"))
	r.commit()

	r.write("web.yaml", release("web"))
	r.diff().expect(1, "- PersistentVolumeClaim shop/data (kept if it is bound to a volume)",
		"Data is dropped or left behind by 1 HelmRelease", "!DataAtRisk")
	r.diff("-o", "json").expect(1, `"outcome": "keptIfData"`)
	r.write("web.yaml", annotated(release("web"), "helmrun.dev/allow-delete: PersistentVolumeClaim/data"))
	r.diff("-o", "markdown").expect(1, "- PersistentVolumeClaim shop/data (deleted with its data")
	r.write("web.yaml")
	r.diff().expect(1, "web removed", "- PersistentVolumeClaim shop/data (kept if it is bound to a volume)")

	r.write("web.yaml", release("web", "values: {claim: empty}"))
	r.diff().expect(1, "stalls as DataAtRisk", "PersistentVolumeClaim/data", "!installed anew")

	// Not one object differs, but all would be deleted and made again.
	moved := release("web", "values: {claim: data}", "storageNamespace: records")
	r.write("web.yaml", moved)
	r.diff().expect(1, "release shop/web is uninstalled and installed anew", "stalls as DataAtRisk")
	r.diff("-o", "json").expect(1, `"reinstall": true`, `"dataAtRisk": [`)
	r.write("web.yaml", annotated(moved, "helmrun.dev/start-empty: '*'"))
	r.diff().expect(1, "installed anew", "!DataAtRisk")
}

func TestLiveMarksAClaimThatIsLeftBehind(t *testing.T) {
	r := newLiveRig(t, app("1.0.0", storage))
	r.write("web.yaml", release("web", noWait, "values: {claim: data}"))
	r.apply()
	r.write("web.yaml", release("web", noWait, "values: {claim: empty}"))
	r.live(".").expect(1, "(kept if it is bound to a volume)", "stalls as DataAtRisk")
}
