package sops_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/getsops/sops/v3/hcvault"
	"github.com/getsops/sops/v3/keys"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/platform/sops"
	"github.com/helmrun/helmrun/internal/testing/sopstest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

const plain = "password: canary-1\nport: 5432\nhosts:\n    - a\ntag_unencrypted: v1\n"

func decrypt(t *testing.T, text string, key sopstest.Key) (string, error) {
	t.Helper()
	parsed, err := sops.ParseKeys(key.Secret)
	if err != nil {
		t.Fatal(err)
	}
	got, err := sops.Decrypt([]byte(text), parsed)
	return string(got), err
}

func TestEitherKindOfKeyOpensAFile(t *testing.T) {
	age, pgp := sopstest.NewAgeKey(t), sopstest.NewPGPKey(t)
	text := sopstest.Encrypt(t, plain, sopstest.NewAgeKey(t), age, pgp)
	for _, key := range []sopstest.Key{age, pgp} {
		if got, err := decrypt(t, text, key); got != plain || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	}
	for _, key := range []sopstest.Key{sopstest.NewAgeKey(t), sopstest.NewPGPKey(t)} {
		if _, err := decrypt(t, text, key); !errors.Is(err, sops.ErrNoKey) {
			t.Errorf("another key gives %v", err)
		}
	}
}

// testdata/README.md says how the files were made.
func TestFilesOfTheSOPSCommand(t *testing.T) {
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	want, err := yaml.YAMLToJSON(read("plain.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	for file, names := range map[string][]string{
		"age.yaml": {"test.agekey"}, "age.json": {"test.agekey"}, "some-keys.yaml": {"test.agekey"},
		"by-comment.yaml": {"test.agekey"}, "two-groups.yaml": {"test.agekey", "test.asc"}, "pgp.yaml": {"test.asc"},
	} {
		key := sopstest.Key{Secret: map[string][]byte{}}
		for _, name := range names {
			key.Secret[name] = read(name)
		}
		text, err := decrypt(t, string(read(file)), key)
		if got, _ := yaml.YAMLToJSON([]byte(text)); string(got) != string(want) || err != nil {
			t.Errorf("%s gives %s, %v; want %s", file, got, err, want)
		}
	}
}

func TestAChangedFileIsRefused(t *testing.T) {
	key := sopstest.NewAgeKey(t)
	text := sopstest.Encrypt(t, plain, key)
	for name, change := range map[string][2]string{
		"an unencrypted value": {"tag_unencrypted: v1", "tag_unencrypted: v2"},
		"a value removed":      {`(?m)^port: .*\n`, ""},
		"a value added":        {`(?m)^port:`, "extra: x\nport:"},
		"a value moved":        {`(?m)^port:`, "other:"},
		"no MAC":               {`mac: .*`, `mac: ""`},
		"no IV":                {`(password: .*,iv:)[^,]*`, "$1"},
	} {
		changed := regexp.MustCompile(change[0]).ReplaceAllString(text, change[1])
		if got, err := decrypt(t, changed, key); !errors.Is(err, sops.ErrDamaged) || got != "" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	if _, err := decrypt(t, plain, key); !errors.Is(err, sops.ErrNotEncrypted) {
		t.Errorf("a plain file gives %v", err)
	}
}

func TestOnlyTheGivenKeysAreTried(t *testing.T) {
	age, pgp, dir := sopstest.NewAgeKey(t), sopstest.NewPGPKey(t), t.TempDir()
	vault := testserver.Serve(t, testserver.Options{}, http.NotFoundHandler())
	inVault := sopstest.Key{Seal: func([]byte) keys.MasterKey {
		key := hcvault.NewMasterKey(vault.URL, "transit", "team")
		key.SetEncryptedDataKey([]byte("vault:v1:abc"))
		return key
	}}
	gpg, ran := filepath.Join(dir, "gpg"), filepath.Join(dir, "ran")
	if err := os.WriteFile(gpg, []byte("#!/bin/sh\ntouch "+ran+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SOPS_AGE_KEY", string(age.Secret["team.agekey"]))
	t.Setenv("SOPS_GPG_EXEC", gpg)
	t.Setenv("VAULT_TOKEN", "token")

	text := sopstest.Encrypt(t, plain, inVault, age, pgp)
	if _, err := decrypt(t, text, sopstest.NewPGPKey(t)); !errors.Is(err, sops.ErrNoKey) {
		t.Errorf("got %v", err)
	}
	if got, err := decrypt(t, text, age); got != plain {
		t.Errorf("beside a key in Vault, the age key gives %q, %v", got, err)
	}
	if _, err := os.Stat(ran); err == nil || vault.Requests("") > 0 {
		t.Errorf("gpg was run: %t; Vault had %d requests", err == nil, vault.Requests(""))
	}
}

func TestKeysThatCantBeUsed(t *testing.T) {
	for want, data := range map[string]map[string][]byte{
		"no key whose name ends in .agekey or .asc": {"key.txt": []byte("canary")},
		"a.agekey holds something other than age":   {"a.agekey": []byte("AGE-PLUGIN-YUBIKEY-1canary")},
		"a.asc holds no PGP private key":            {"a.asc": []byte("canary")},
	} {
		_, err := sops.ParseKeys(data)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "canary") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAValueComesBackAsItWas(t *testing.T) {
	key := sopstest.NewAgeKey(t)
	for _, value := range []string{
		"\tindented\nby a tab\n", "  indented\nby spaces\n", "\nafter a blank line", "\n", "a \nb\n\n", "a\r\nb\r\n",
		"a\u2028b\n", "no", "~", "<<", "=", "0o17", "1e3", "1_000", "12:30", "2026-01-01", "# no comment",
	} {
		want, err := json.Marshal(map[string]any{"list": []any{value, map[string]any{"text": value}}, "text": value})
		if err != nil {
			t.Fatal(err)
		}
		text, err := decrypt(t, sopstest.Encrypt(t, string(want), key), key)
		if got, _ := yaml.YAMLToJSON([]byte(text)); string(got) != string(want) || err != nil {
			t.Errorf("%q gives %s, %v", value, got, err)
		}
	}
}
