"""What a job got, and how it differs from an earlier run."""
