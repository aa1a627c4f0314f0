"""What a job produced: exports, reports and audits."""
