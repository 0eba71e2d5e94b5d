package values

import (
	"encoding/json"
	"testing"

	"github.com/helmrun/helmrun/internal/release/decide"
)

func TestPublicIn(t *testing.T) {
	type tree = map[string]any
	now := Composed{
		Values:       tree{"tag": "v2", "same": "s", "password": "new"},
		SecretLayers: []SecretLayer{{ID: "secret", Values: tree{"password": "new"}}},
	}
	const onlyWhatIsPublicNow = `{"password":null,"same":"s","tag":"v2"}`
	for name, test := range map[string]struct {
		id, password string
		gave         tree
		want         string
	}{
		"the Secret is unchanged": {"secret", "new", tree{"password": "new"},
			`{"password":null,"same":"s","tag":"v1"}`},
		"the Secret was rotated": {"secret", "old", tree{"password": "old"},
			`{"password":null,"same":"s","tag":"v1"}`},
		"it had another key":    {"secret", "old", tree{"password": "old", "tag": "v1"}, onlyWhatIsPublicNow},
		"it is no longer named": {"other", "old", tree{"password": "old"}, onlyWhatIsPublicNow},
	} {
		earlier := tree{"tag": "v1", "same": "s", "password": test.password}
		labels := decide.ReleaseLabels{
			Values:  decide.ShortDigest(Digest(earlier)),
			Sources: decide.NewSources("inline", []decide.Reference{{ID: test.id, Content: contentDigest(test.gave)}}),
		}
		if got, _ := json.Marshal(now.PublicIn(earlier, labels)); string(got) != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
		earlier["preserved"] = "from an older Secret"
		if got, _ := json.Marshal(now.PublicIn(earlier, labels)); string(got) != onlyWhatIsPublicNow {
			t.Errorf("%s, with preserved values: got %s", name, got)
		}
	}
}
