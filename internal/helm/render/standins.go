package render

import (
	"bytes"
	"crypto"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"

	"k8s.io/client-go/util/keyutil"
)

// standIn makes a result that a random function could have given for these arguments, or one that serves as well.
type standIn func(d dice, args []any) any

// randomFunctions has a stand-in for each template function that gives another result each time.
var randomFunctions = map[string]standIn{
	"randAlpha": letters, "randAlphaNum": lettersAndDigits, "randAscii": lettersAndDigits,
	"randNumeric": func(d dice, args []any) any { return d.text(digits, args[0].(int)) },
	"randInt":     func(d dice, args []any) any { return args[0].(int) + d.below(args[1].(int)-args[0].(int)) },
	"randBytes": func(d dice, args []any) any {
		return base64.StdEncoding.EncodeToString([]byte(d.text(alphabet, args[0].(int))))
	},
	"uuidv4": uuid, "shuffle": shuffle,
	"bcrypt": passwordHash, "htpasswd": htpasswd, "encryptAES": encryptAES,
	"genPrivateKey": privateKey,
	"genCA":         certificate, "genSelfSignedCert": certificate, "genSignedCert": certificate,
	"genCAWithKey": certificateWithKey, "genSelfSignedCertWithKey": certificateWithKey,
	"genSignedCertWithKey": certificateWithKey,
}

const (
	// alphabet makes text that needs no quotes: it can't spell a boolean or null.
	alphabet = "bcdghjkmpqvwxz"
	// digits lacks the zero, which would begin an octal number.
	digits = "123456789"
)

// dice are the choices of one call. With contrast, each choice comes out otherwise than without.
type dice struct {
	source   *rand.Rand
	contrast bool
}

func (d dice) below(limit int) int {
	choice := d.source.IntN(limit)
	if d.contrast {
		return (choice + 1) % limit
	}
	return choice
}

func (d dice) text(characters string, length int) string {
	text := make([]byte, max(length, 0))
	for i := range text {
		text[i] = characters[d.below(len(characters))]
	}
	return string(text)
}

func letters(d dice, args []any) any { return d.text(alphabet, args[0].(int)) }

// lettersAndDigits has some of each class, for a chart that checks a password's strength.
func lettersAndDigits(d dice, args []any) any {
	classes := []string{alphabet, digits, strings.ToUpper(alphabet)}
	var text strings.Builder
	for i := range args[0].(int) {
		text.WriteString(d.text(classes[i%len(classes)], 1))
	}
	return text.String()
}

func uuid(d dice, _ []any) any {
	hex := func(length int) string { return d.text("abcdef", length) }
	return fmt.Sprintf("%s-%s-4%s-a%s-%s", hex(8), hex(4), hex(3), hex(3), hex(12))
}

func shuffle(d dice, args []any) any {
	characters := []rune(args[0].(string))
	d.source.Shuffle(len(characters), func(i, j int) { characters[i], characters[j] = characters[j], characters[i] })
	if d.contrast && len(characters) > 0 {
		characters = append(characters[1:], characters[0])
	}
	return string(characters)
}

// passwordHash looks like the result of bcrypt, and matches no password.
func passwordHash(d dice, _ []any) any { return "$2a$10$" + d.text(alphabet, 53) }

func htpasswd(d dice, args []any) any {
	user := args[0].(string)
	if strings.Contains(user, ":") {
		return originals["htpasswd"].(func(string, string) string)(user, "") // It says what is wrong.
	}
	return fmt.Sprint(user, ":", passwordHash(d, args))
}

// encryptAES chooses only the initialisation vector, so that decryptAES can read the result.
func encryptAES(d dice, args []any) any {
	key, text := make([]byte, 32), []byte(args[1].(string))
	if len(text) == 0 {
		return ""
	}
	copy(key, args[0].(string))
	block, _ := aes.NewCipher(key) // The key has a valid length.
	padding := aes.BlockSize - len(text)%aes.BlockSize
	text = append(text, bytes.Repeat([]byte{byte(padding)}, padding)...)
	vector := []byte(d.text(alphabet, aes.BlockSize))
	cipher.NewCBCEncrypter(block, vector).CryptBlocks(text, text)
	return base64.StdEncoding.EncodeToString(append(vector, text...))
}

// key is always for Ed25519, since Go makes no other kind of key or signature without real randomness.
func (d dice) key() (key ed25519.PrivateKey, encoded string) {
	key = ed25519.NewKeyFromSeed([]byte(d.text(alphabet, ed25519.SeedSize)))
	der, _ := x509.MarshalPKCS8PrivateKey(key) // It knows this type.
	return key, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

func privateKey(d dice, args []any) any {
	if kind := args[0].(string); !slices.Contains([]string{"", "rsa", "dsa", "ecdsa", "ed25519"}, kind) {
		return originals["genPrivateKey"].(func(string) string)(kind) // It says what is wrong.
	}
	_, encoded := d.key()
	return encoded
}

// keyPair has the fields of what the functions for certificates return.
type keyPair struct{ Cert, Key string }

// certificate is well-formed, since a chart may sign another with it, and valid for nothing.
func certificate(d dice, _ []any) any {
	_, key := d.key()
	return certificateWithKey(d, []any{key})
}

// certificateWithKey is certificate for the key that is the last argument.
func certificateWithKey(d dice, args []any) any {
	encoded := args[len(args)-1].(string)
	issuer, _ := d.key()
	public := issuer.Public()
	given, _ := keyutil.ParsePrivateKeyPEM([]byte(encoded)) // The real function refuses a bad key.
	if key, ok := given.(crypto.Signer); ok {
		public = key.Public()
	}
	content := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "helmrun stand-in"},
		NotBefore: fixedTime, NotAfter: fixedTime,
	}
	der, _ := x509.CreateCertificate(nil, content, content, public, issuer) // It knows each type of key that parses.
	return keyPair{Cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), Key: encoded}
}
