package cache

import "testing"

func TestOnlyTheSameBuildFindsAnEntry(t *testing.T) {
	folder := t.TempDir()
	open := func() *Cache {
		c, err := Open(folder)
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	first, same, other := open(), open(), open()
	other.build += "later"
	first.Put("key", []byte("old"))
	first.Put("key", []byte("new"))
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	if data, ok := same.Get("key"); !ok || string(data) != "new" {
		t.Errorf("the same build got %q, %t", data, ok)
	}
	if data, ok := other.Get("key"); ok {
		t.Errorf("another build got %q", data)
	}
}
