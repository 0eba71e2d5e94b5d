package verify

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"sigs.k8s.io/yaml"
)

// ProvenanceMediaType is the type of the layer in which helm push stores a chart's provenance file.
const ProvenanceMediaType = "application/vnd.cncf.helm.chart.provenance.v1.prov"

// Provenance checks that prov, the .prov file that helm package --sign writes, is signed by a PGP key
// in the keyring and vouches for these very bytes of the archive. An empty prov is refused as unsigned.
//
// The name and version are those that were asked of the repository. They must be the signed ones,
// or a repository could pass off one signed chart as another.
func Provenance(keyring Secret, name, version string, archive, prov []byte) (string, error) {
	what := fmt.Sprintf("chart %s@%s", name, version)
	if len(prov) == 0 {
		return "", refuse(
			"%s is not signed: it has no provenance file. Publish the .prov file of helm package --sign beside it",
			what)
	}
	block, _ := clearsign.Decode(prov)
	if block == nil {
		return "", refuse(
			"the provenance file of %s is not a signed PGP message: publish the .prov file of helm package --sign",
			what)
	}
	signer, err := verifyPGP(keyring, block.Bytes, block.ArmoredSignature.Body)
	if err != nil {
		return "", refuse("%s is not trusted: %w", what, err)
	}

	var chart struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	}
	var sums struct {
		Files map[string]string `json:"files"`
	}
	parts := bytes.Split(block.Plaintext, []byte("\n...\n"))
	if len(parts) < 2 || yaml.Unmarshal(parts[0], &chart) != nil || yaml.Unmarshal(parts[1], &sums) != nil {
		return "", refuse(
			"the provenance file of %s is signed, but describes no chart: sign the chart with helm package --sign",
			what)
	}
	if chart.Name != name || strings.TrimPrefix(chart.Version, "v") != strings.TrimPrefix(version, "v") {
		return "", refuse("%s is not trusted: its provenance file was made for another chart, %s@%s",
			what, chart.Name, chart.Version)
	}
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(archive))
	if !slices.Contains(slices.Collect(maps.Values(sums.Files)), digest) {
		return "", refuse("%s is not trusted: its archive (%s) is not the one that was signed. "+
			"Publish the archive and its .prov file together",
			what, digest)
	}
	return fmt.Sprintf("%s (%s) is signed by %s", what, digest, signer), nil
}
