package transport

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const (
	attempts   = 3
	firstPause = 150 * time.Millisecond
	// A longer Retry-After fails the request, and the requests after it, until the time has passed.
	longestPause = 5 * time.Second
	// A server's clock or setting may be wrong; it must not silence a source for days.
	longestSilence = time.Hour
)

// RoundTrip sends req, and again after a transient failure if it has no body.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	repeatable := req.Body == nil || req.Body == http.NoBody
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, pause*3 {
		if err := t.throttle.wait(req); err != nil {
			if req.Body != nil {
				_ = req.Body.Close()
			}
			return nil, err
		}
		resp, err := t.send(req)
		silence := t.throttle.note(req, resp)
		if !repeatable || attempt == attempts || silence > longestPause || !transient(resp, err) {
			return resp, err
		}
		if resp != nil {
			_ = resp.Body.Close()
		}
		if err := sleep(req.Context(), pause); err != nil {
			return nil, err
		}
	}
}

func transient(resp *http.Response, err error) bool {
	if err != nil {
		return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
	}
	switch resp.StatusCode {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

// Whole calls download again if it was cut off, which a transport can't see.
func Whole(download func() error) error {
	err := download()
	if errors.Is(err, ErrCutOff) {
		err = download()
	}
	return err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Throttle remembers which hosts asked to be left alone, and until when. Its zero value is ready.
type Throttle struct {
	mu    sync.Mutex
	hosts map[string]silence
}

type silence struct {
	until  time.Time
	status int
}

func (t *Throttle) note(req *http.Request, resp *http.Response) time.Duration {
	// GitHub's rate limits may answer 403.
	limited := []int{http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusForbidden}
	if resp == nil || !slices.Contains(limited, resp.StatusCode) {
		return 0
	}
	var d time.Duration
	header := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		d = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(header); err == nil {
		d = time.Until(date)
	}
	if d <= 0 {
		return 0
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hosts == nil {
		t.hosts = map[string]silence{}
	}
	t.hosts[req.URL.Host] = silence{time.Now().Add(min(d, longestSilence)), resp.StatusCode}
	return d
}

// Remaining returns how long it is until every host may be asked again.
func (t *Throttle) Remaining() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	var longest time.Duration
	for _, s := range t.hosts {
		longest = max(longest, time.Until(s.until))
	}
	return longest
}

func (t *Throttle) wait(req *http.Request) error {
	t.mu.Lock()
	s := t.hosts[req.URL.Host]
	t.mu.Unlock()
	switch d := time.Until(s.until); {
	case d <= 0:
		return nil
	case d > longestPause:
		return StatusError(s.status)
	default:
		return sleep(req.Context(), d)
	}
}
