package rollout

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// wave reads clusters such as "a:old", "b:new:Failed" or "c::Pending". Further words are flags.
func wave(name, stable string, budget int, clusters ...string) Wave {
	w := Wave{Status: v1alpha1.WaveStatus{Name: name, Revision: stable, StableRevision: stable}, Budget: budget}
	for _, text := range clusters {
		words := append(strings.Split(text, ":"), "Ready")
		c := Cluster{
			Name:     words[0],
			Revision: words[1],
			Wave:     name,
			State:    v1alpha1.ClusterState(words[2]),
			Serving:  true,
			Since:    noon.Add(-time.Minute),
		}
		if c.Revision == "" {
			c.Wave = ""
		}
		for _, flag := range words[3:] {
			switch flag {
			case "down":
				c.Serving = false
			case "stale":
				c.Stale = true
			case "edited":
				c.Edited = true
			case "unconfirmed":
				c.Unconfirmed = true
			case "arrived":
				c.Wave = "elsewhere"
			}
		}
		w.Clusters = append(w.Clusters, c)
	}
	return w
}

func (w Wave) soaking(d time.Duration) Wave { w.Soak = d; return w }

func (w Wave) hasClusters() Wave { w.RequireClusters = true; return w }

func (w Wave) gated(approved string) Wave {
	if w.RequireApproval = true; approved != "" {
		w.Status.Approval = &v1alpha1.Approval{Revision: approved}
	}
	return w
}

func (w Wave) was(phase v1alpha1.WavePhase) Wave {
	w.Status.Phase, w.Status.Revision = phase, "new"
	return w
}

// joined adds a cluster to a wave that has been planned once without it.
func (w Wave) joined() Wave {
	w.Status = Next(Input{Revision: "new", Suspended: true, Waves: []Wave{w}}).Waves[0]
	w.Clusters = append(w.Clusters, Cluster{Name: "z", State: v1alpha1.ClusterPending})
	return w
}

func TestNext(t *testing.T) {
	done, prod := wave("canary", "old", 1, "a:new"), wave("prod", "old", 2, "x:old", "y:old", "z:old")
	empty, emptied := wave("canary", "old", 1).hasClusters(), wave("canary", "new", 1).hasClusters()
	waves := func(w ...Wave) Input { return Input{Waves: w} }
	for name, c := range map[string]struct {
		Input
		moves, phases string
		again         time.Duration
	}{
		"a change starts in the first wave": {waves(wave("canary", "old", 1, "a:old"), prod), "a=new",
			"Progressing Waiting", 0},
		"so does a first install": {waves(wave("canary", "", 1, "a::Pending", "b::Pending"),
			wave("prod", "", 9, "x::Pending")), "a=new", "Progressing Waiting", 0},
		"the next wave keeps to its budget": {waves(done, prod), "x=new y=new", "Done Progressing", 0},
		"clusters under way use the budget": {waves(done,
			wave("prod", "old", 2, "x:new:Progressing", "y:old", "z:old")), "y=new", "Done Progressing", 0},
		"a failure stops later waves": {waves(wave("canary", "old", 1, "a:new:Failed"), prod), "",
			"Failed Waiting", 0},
		"and its own, with budget to spare": {waves(done, wave("prod", "old", 3, "x:new:Unhealthy", "y:old")), "",
			"Done Failed", 0},
		"a relapse stops a wave under way": {waves(wave("canary", "new", 1, "a:new:Unhealthy"),
			wave("prod", "old", 2, "x:new", "y:old")), "", "Failed Waiting", 0},
		"a silent cluster only costs budget": {waves(done,
			wave("prod", "old", 2, "x:new:Unreachable:down", "y:old", "z:old")), "y=new", "Done Progressing", 0},
		"and holds up no earlier wave": {waves(wave("canary", "old", 1, "a:old"),
			wave("prod", "old", 1, "x:old:Unreachable:down")), "a=new", "Progressing Waiting", 0},
		"silent clusters keep to the budget": {waves(wave("canary", "old", 1, "a:old:Unreachable:down",
			"b:old:Unreachable:down")), "a=new", "Progressing", 0},
		"a joiner needs no word from them": {waves(wave("canary", "old", 1, "a:new:Failed"),
			wave("prod", "older", 1, "w:older:Unreachable", "x:old", "y:old").joined()), "z=old", "Failed Waiting", 0},
		"a wave that is deserted holds": {waves(wave("canary", "old", 1).was(v1alpha1.WaveProgressing), prod), "",
			"Progressing Waiting", 0},
		"in its soak too": {waves(wave("canary", "new", 1).was(v1alpha1.WaveSoaking), prod), "",
			"Progressing Waiting", 0},
		"a rollback goes round a silent one": {Input{Rollback: true,
			Waves: []Wave{wave("prod", "bad", 1, "x:new:Unreachable", "y:bad", "z:bad")}}, "y=new", "Progressing", 0},
		"a fix reaches the failed first": {waves(wave("canary", "old", 1, "a:old", "b:bad:Failed")), "b=new",
			"Progressing", 0},
		"what is down needs no budget": {waves(wave("canary", "old", 1, "a:old", "b:bad:Failed:down",
			"c:bad:Unhealthy:down")), "b=new c=new", "Progressing", 0},
		"what still serves does": {waves(wave("canary", "old", 1, "a:old:Failed", "b:old:Failed")), "a=new",
			"Progressing", 0},
		"a fix skips no wave": {waves(wave("canary", "bad", 1, "a:bad"),
			wave("prod", "old", 1, "x:bad:Failed:down", "y:old")), "a=new", "Progressing Waiting", 0},
		"a revert needs no other wave": {waves(wave("canary", "bad", 1, "a:bad"),
			wave("prod", "new", 1, "x:bad:Failed", "y:new")), "a=new x=new", "Progressing Progressing", 0},
		"a soak holds the next wave": {waves(done.soaking(time.Hour), prod), "", "Soaking Waiting",
			59*time.Minute + time.Second},
		"until it is over": {waves(done.soaking(time.Second), prod), "x=new y=new",
			"Done Progressing", 0},
		"nobody waits for the last soak": {waves(done.soaking(time.Hour)), "", "Done", 0},
		"health from before a restart": {waves(wave("canary", "old", 1, "a:new:Ready:unconfirmed"), prod), "",
			"Done Waiting", time.Second},
		"a wave awaits approval": {waves(done, prod.gated("")), "", "Done AwaitingApproval", 0},
		"of this very revision":  {waves(done, prod.gated("bad")), "", "Done AwaitingApproval", 0},
		"and then goes on":       {waves(done, prod.gated("new")), "x=new y=new", "Done Progressing", 0},
		"an early approval skips no wave": {waves(wave("canary", "old", 1, "a:new:Progressing"), prod.gated("new")),
			"", "Progressing Waiting", 0},
		"an empty wave passes": {waves(wave("canary", "old", 1), prod), "x=new y=new", "Done Progressing",
			0},
		"unless it needs approval": {waves(wave("canary", "old", 1).gated(""), prod), "",
			"AwaitingApproval Waiting", 0},
		"or clusters": {waves(wave("canary", "old", 1).hasClusters(), prod), "",
			"Waiting Waiting", 0},
		"which no approval replaces":   {waves(empty.gated("new"), prod), "", "Waiting Waiting", 0},
		"and none is asked for":        {waves(empty.gated(""), prod), "", "Waiting Waiting", 0},
		"even if it has passed before": {waves(emptied, prod), "", "Waiting Waiting", 0},
		"but not once all are through": {waves(emptied, wave("prod", "new", 1, "x:new")), "", "Done Done", 0},
		"or has lost its failed cluster": {waves(wave("canary", "old", 1).was(v1alpha1.WaveFailed), prod), "",
			"Failed Waiting", 0},
		"a joiner gets what its wave has": {waves(wave("canary", "old", 1, "a:new:Failed"),
			wave("prod", "old", 1, "x::Pending", "y::Pending")), "x=old y=old", "Failed Waiting", 0},
		"but not a revision that has failed": {waves(wave("canary", "old", 2, "a:new:Failed", "b::Pending")), "b=old",
			"Failed", 0},
		"so does one from another wave": {waves(wave("canary", "old", 1, "a:new:Failed"),
			wave("prod", "old", 1, "x:new:Ready:arrived")), "x=old", "Failed Waiting", 0},
		"an adopted one waits for its wave": {waves(wave("canary", "old", 1, "a:new:Failed"),
			wave("prod", "old", 1, "x::Ready")), "", "Failed Waiting", 0},
		"new labels keep revision and pace": {waves(wave("canary", "old", 1, "a:new:Failed"),
			wave("prod", "old", 1, "x:old:Ready:stale", "y:old:Ready:stale")), "x=old", "Failed Waiting", 0},
		"an edit is only put back": {waves(wave("canary", "old", 1, "a:old:Ready:edited", "b:old")), "a=old",
			"Progressing", 0},
		"a suspended cluster is left alone": {waves(wave("canary", "old", 2, "a:old:Suspended:edited", "b:old"), prod),
			"b=new", "Progressing Waiting", 0},
		"a suspended set does nothing": {Input{Suspended: true,
			Waves: []Wave{done, wave("prod", "old", 2, "x:old", "y::Pending")}}, "", "Done Waiting", 0},
		"a superseded revision stops": {Input{Superseded: true,
			Waves: []Wave{done, wave("prod", "old", 2, "x:old", "y::Pending")}}, "y=old", "Done Waiting", 0},
		"an empty wave holds up no rollback": {
			Input{Rollback: true, Waves: []Wave{empty, prod}}, "x=new y=new", "Done Progressing", 0,
		},
		"a rollback waits only for budget": {Input{Rollback: true, Suspended: true, Waves: []Wave{
			wave("canary", "bad", 1, "a:bad").soaking(time.Hour),
			wave("prod", "bad", 1, "x:bad", "y:bad:Failed").gated(""),
		}}, "a=new y=new", "Progressing Progressing", 0},
	} {
		t.Run(name, func(t *testing.T) {
			c.Revision, c.Now = "new", noon
			plan := Next(c.Input)
			var moves, phases []string
			for _, move := range plan.Moves {
				moves = append(moves, move.Cluster+"="+move.Revision)
			}
			for _, w := range plan.Waves {
				phases = append(phases, string(w.Phase))
			}
			var again time.Duration
			if !plan.Again.IsZero() {
				again = plan.Again.Sub(noon)
			}
			got := fmt.Sprint(moves, phases, again)
			if want := fmt.Sprintf("[%s] [%s] %s", c.moves, c.phases, c.again); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}
