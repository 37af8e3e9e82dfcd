package page

import (
	"net/http"

	"gate/domain/fault"
	"gate/tools/decide"
	"gate/tools/jobs"
)

const (
	transcriptTailBytes  = 16 << 10
	transcriptPieceBytes = 256 << 10
)

type logView struct {
	frame
	Back       string
	Transcript jobs.Excerpt
}

func (p *Page) log(v visit) error {
	view, err := p.review(v)
	if err != nil {
		return err
	}
	return p.showLog(v, logView{frame: view.frame, Back: "/runs/" + view.Run.ID}, view.Run.ID)
}

func (p *Page) finalLog(v visit) error {
	review, err := decide.ReviewPlan(v.Context(), p.host, v.PathValue("id"))
	if err != nil {
		return err
	} else if review.Summary.Final.ID == "" {
		return fault.New(fault.NotFound, "the plan has had no final check; it begins when the last step has landed")
	}
	frame, err := p.frameIn(v, review.Project.Project, "Final check: "+review.Request.Title())
	if err != nil {
		return err
	}
	return p.showLog(v, logView{frame: frame, Back: "/plans/" + review.Request.ID}, review.Summary.Final.ID)
}

func (p *Page) showLog(v visit, view logView, jobID string) error {
	view.Transcript = jobs.ReadTranscript(p.host.Home, jobID, int64(number(v, "from")), transcriptPieceBytes)
	return render(v.w, http.StatusOK, "log.html", view)
}
