"""Studies: data sets × learners × settings × runs, saved as they go and spread over machines."""
