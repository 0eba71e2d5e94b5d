package git

import (
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/verify"
)

// Verify is spec.verify.
type Verify struct {
	// Mode is HEAD (the default, also spelled head), Tag or TagAndHEAD.
	Mode string
	// Keys holds SSH keys in entries whose names end in .sshpub, and PGP keys in the others.
	Keys verify.Secret
}

func (v *Verify) wantsTag() bool { return v.Mode == "Tag" || v.Mode == "TagAndHEAD" }

func (v *Verify) check(ref Ref) error {
	switch {
	case v == nil, v.Mode == "", v.Mode == "HEAD", v.Mode == "head":
		return nil
	case !v.wantsTag():
		return failure.Stall(failure.Unsupported, "spec.verify.mode %q is not supported: use HEAD, Tag or TagAndHEAD",
			v.Mode)
	case !ref.namesTag():
		return failure.Stall(failure.VerificationError,
			"spec.verify.mode is %s, but spec.ref names no tag: set ref.tag or ref.semver, or use mode HEAD",
			v.Mode)
	}
	return nil
}

func (v *Verify) verify(objects *pack, t target, commit *object.Commit) (string, error) {
	if v == nil {
		return "", nil
	}
	var sentences []string
	if v.wantsTag() {
		sentence, err := v.verifyTag(objects, t)
		if err != nil {
			return "", err
		}
		sentences = append(sentences, sentence)
	}
	if v.Mode != "Tag" {
		sentence, err := v.verifyObject(
			"commit "+commit.Hash.String(), commit.EncodeWithoutSignature, commit.PGPSignature,
		)
		if err != nil {
			return "", err
		}
		sentences = append(sentences, sentence)
	}
	return strings.Join(sentences, "; "), nil
}

func (v *Verify) verifyTag(objects *pack, t target) (string, error) {
	name := strings.TrimPrefix(t.name, tagPrefix)
	encoded, err := objects.get(t.tip)
	if err != nil {
		return "", err
	}
	if encoded.Type() != plumbing.TagObject {
		return "", failure.New(failure.VerificationError,
			"tag %s is not signed: it is a lightweight tag. Make it with git tag --sign",
			name)
	}
	tag, err := object.DecodeTag(nil, encoded)
	if err != nil {
		return "", err
	}
	// Whoever can push could otherwise give an old signed tag a higher version's name.
	if tag.Name != name {
		return "", failure.New(failure.VerificationError,
			"tag %s is not trusted: it was made under the name %q. Make it anew with git tag --sign",
			name, tag.Name)
	}
	return v.verifyObject("tag "+name+" of commit "+t.commit.String(), tag.EncodeWithoutSignature, tag.PGPSignature)
}

func (v *Verify) verifyObject(
	what string,
	encodeUnsigned func(plumbing.EncodedObject) error,
	signature string,
) (string, error) {
	unsigned := &plumbing.MemoryObject{}
	if err := encodeUnsigned(unsigned); err != nil {
		return "", err
	}
	content, err := unsigned.Reader()
	if err != nil {
		return "", err
	}
	payload, err := io.ReadAll(content)
	if err != nil {
		return "", err
	}
	return verify.Git(v.Keys, what, payload, signature)
}
