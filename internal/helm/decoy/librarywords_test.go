package decoy

import (
	"testing"

	"helm.sh/helm/v3/pkg/chart"
)

func TestAnErrorThatOnlyARealSecretCausesKeepsOnlyTheChartsWords(t *testing.T) {
	const template = `{{ fail (printf "bad URL %s" (trimPrefix "postgres://" .Values.url)) }}`
	from := &chart.Chart{Templates: []*chart.File{{Name: "templates/a.yaml", Data: []byte(template)}}}
	const where = "execution error at (app/templates/a.yaml:1:3): "
	got := MaskAllButTemplates(where+"bad URL shop:hunter2@db", from, []string{"postgres://shop:hunter2@db"})
	if want := where + "bad URL ***:***@***"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
