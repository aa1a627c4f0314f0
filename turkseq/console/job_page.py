"""What every page of one job has: its name, state and tabs."""

from flask import g, render_template

from turkseq.console.replies import after_notes
from turkseq.operations.glance import glance


def job_page(template: str, name: str, **values: object) -> str:
    """The template extends job.html, and is given the job's `glance`, `status` and `spec`."""
    whole = after_notes(glance(g.settings, name))
    (job,) = whole.jobs
    return render_template(
        template, job=name, glance=job, status=job.status, spec=job.spec, attention=whole.attention, **values
    )
