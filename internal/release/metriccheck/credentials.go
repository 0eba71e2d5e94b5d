package metriccheck

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/helmrun/helmrun/internal/source/transport"
)

// Credentials are for a check's address, and no other.
type Credentials struct {
	Token    string `json:"token,omitempty"`
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`
	// CA, Certificate and Key are PEM.
	CA          []byte `json:"ca,omitempty"`
	Certificate []byte `json:"certificate,omitempty"`
	Key         []byte `json:"key,omitempty"`
}

// ParseCredentials reads a Secret's data. Its errors quote none of it.
func ParseCredentials(data map[string][]byte) (Credentials, error) {
	// A value that came from a file ends in a newline.
	text := func(key string) string { return string(bytes.TrimRight(data[key], "\r\n")) }
	c := Credentials{
		// Flux's sources call it bearerToken.
		Token:       strings.TrimSpace(cmp.Or(text("token"), text("bearerToken"))),
		Username:    text("username"),
		Password:    text("password"),
		CA:          data["ca.crt"],
		Certificate: data["tls.crt"],
		Key:         data["tls.key"],
	}
	switch {
	case c.Token != "" && c.Password != "":
		return Credentials{}, errors.New("it has both token and password. Remove one")
	case (c.Username == "") != (c.Password == ""):
		return Credentials{}, errors.New("it must have both username and password, or neither")
	case !httpguts.ValidHeaderFieldValue(c.Token):
		return Credentials{}, errors.New("its token must be one line of text")
	case c.Token == "" && c.Password == "" && len(c.CA)+len(c.Certificate)+len(c.Key) == 0:
		return Credentials{}, errors.New("it has none of token, username and password, ca.crt, or tls.crt and tls.key")
	}
	_, err := transport.NewTransport(transport.Config{CA: c.CA, Certificate: c.Certificate, Key: c.Key})
	return c, err
}

// Secrets returns the texts to mask.
func (c Credentials) Secrets() []string {
	switch {
	case c.Token != "":
		return []string{c.Token}
	case c.Password != "":
		return []string{c.Password}
	}
	return nil
}
