package gitops

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

const (
	cipherPrefix = "ENC[AES256_GCM,"
	// maxPlaceholderName leaves room for a placeholder within a DNS label.
	maxPlaceholderName = 32
	// anyNamespace is the namespace of a Secret that is produced in many.
	anyNamespace = "*"
)

// TypedMark begins a comment at the end of an encrypted YAML file. What follows it changes with the file's encrypted
// numbers and booleans, whose stand-ins can't.
const TypedMark = "# encrypted numbers and booleans: "

var (
	notInNames      = regexp.MustCompile(`[^a-z0-9]+`)
	typedCiphertext = regexp.MustCompile(`ENC\[AES256_GCM,[^\]]*,type:(int|float|bool)\]`)
)

// placeholder stands for a value that can't be known. It is a plain YAML scalar wherever it lands, and a valid name.
// With a ciphertext, it changes when that does.
func placeholder(name, ciphertext string) string {
	name = notInNames.ReplaceAllString(strings.ToLower(name), "-")
	text := strings.TrimRight("placeholder-"+strings.TrimLeft(name[:min(len(name), maxPlaceholderName)], "-"), "-")
	if ciphertext != "" {
		text = fmt.Sprintf("%s-%.3x", text, sha256.Sum256([]byte(ciphertext)))
	}
	return text
}

// standIn puts placeholders where SOPS has encrypted an object, or the files that it was generated from, and reports
// whether it had.
func standIn(content map[string]any) (encrypted bool) {
	if kind := content["kind"]; kind == secretKind || kind == configMapKind {
		data, _ := content["data"].(map[string]any)
		encrypted = standInData(data, kind == secretKind)
	}
	if _, marked := content["sops"].(map[string]any); marked {
		delete(content, "sops")
		replaceCiphertexts("", content)
		return true
	}
	return encrypted
}

func standInData(data map[string]any, encoded bool) (encrypted bool) {
	for key, value := range data {
		text, _ := value.(string)
		if decoded, err := base64.StdEncoding.DecodeString(text); encoded && err == nil {
			text = string(decoded)
		}
		plain, ok := StandInText(key, text)
		if !ok {
			continue
		}
		if encrypted = true; encoded {
			plain = base64.StdEncoding.EncodeToString([]byte(plain))
		}
		data[key] = plain
	}
	if encrypted {
		// An encrypted .env file keeps SOPS's own data among its keys.
		maps.DeleteFunc(data, func(key string, _ any) bool { return strings.HasPrefix(key, "sops_") })
	}
	return encrypted
}

// StandInText replaces a ciphertext, or a whole encrypted file.
// A YAML or JSON file keeps its keys, which are not secret.
func StandInText(key, text string) (string, bool) {
	if strings.HasPrefix(text, cipherPrefix) {
		return placeholder(key, text), true
	}
	if !strings.Contains(text, cipherPrefix) || !strings.Contains(text, "sops") {
		return "", false
	}
	var file map[string]any
	if yaml.Unmarshal([]byte(text), &file) != nil || file["sops"] == nil || len(file) == 2 && file["data"] != nil {
		return placeholder(key, text), true
	}
	delete(file, "sops")
	plain, err := yaml.Marshal(replaceCiphertexts(key, file))
	if typed := typedCiphertext.FindAllString(text, -1); len(typed) > 0 {
		slices.Sort(typed)
		plain = fmt.Appendf(plain, "%s%.6x\n", TypedMark, sha256.Sum256([]byte(strings.Join(typed, ""))))
	}
	return string(plain), err == nil
}

// replaceCiphertexts keeps each value's type, which SOPS records.
func replaceCiphertexts(key string, value any) any {
	switch v := value.(type) {
	case map[string]any:
		for name, inner := range v {
			v[name] = replaceCiphertexts(name, inner)
		}
	case []any:
		v = slices.DeleteFunc(v, func(item any) bool { return cipherType(item) == "comment" })
		for i, item := range v {
			v[i] = replaceCiphertexts(key, item)
		}
		return v
	case string:
		switch cipherType(v) {
		case "":
		case "int", "float":
			return int64(1)
		case "bool":
			return false
		default:
			return placeholder(key, v)
		}
	}
	return value
}

func cipherType(value any) string {
	text, _ := value.(string)
	if !strings.HasPrefix(text, cipherPrefix) {
		return ""
	}
	_, kind, _ := strings.Cut(strings.TrimSuffix(text, "]"), ",type:")
	return cmp.Or(kind, "str")
}

// produces reports whether a kind's controller makes a Secret of it.
func produces(apiVersion, kind string) bool {
	group, _, _ := strings.Cut(apiVersion, "/")
	return group == "external-secrets.io" && (kind == "ExternalSecret" || kind == "ClusterExternalSecret") ||
		group == "bitnami.com" && kind == "SealedSecret"
}

// describeProduct turns o into the Secret that it would produce.
func describeProduct(o *object, producer unstructured.Unstructured) {
	spec, _ := producer.Object["spec"].(map[string]any)
	text := func(fields ...string) string {
		value, _, _ := unstructured.NestedString(spec, fields...)
		return value
	}
	keysOf := func(fields ...string) []string {
		value, _, _ := unstructured.NestedFieldNoCopy(spec, fields...)
		entries, _ := value.(map[string]any)
		return slices.Sorted(maps.Keys(entries))
	}
	o.id.Kind, o.hiding = secretKind, Produced
	switch producer.GetKind() {
	case "SealedSecret":
		o.id.Name = cmp.Or(text("template", "metadata", "name"), o.id.Name)
		o.keys = append(keysOf("encryptedData"), keysOf("template", "data")...)
	case "ClusterExternalSecret":
		o.id.Namespace, o.id.Name = anyNamespace, cmp.Or(text("externalSecretName"), o.id.Name)
		spec, _ = spec["externalSecretSpec"].(map[string]any)
		fallthrough
	default:
		o.id.Name = cmp.Or(text("target", "name"), o.id.Name)
		o.keys = keysOf("target", "template", "data")
		if items, _ := spec["data"].([]any); len(o.keys) == 0 || text("target", "template", "mergePolicy") == "Merge" {
			for _, item := range items {
				entry, _ := item.(map[string]any)
				if key, ok := entry["secretKey"].(string); ok {
					o.keys = append(o.keys, key)
				}
			}
		}
	}
	o.digest = sha256.Sum256(fmt.Appendf(nil, "%q %q", o.id, o.keys))
}
