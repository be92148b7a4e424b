"""Person scores from a calibration's draws, without further sampling."""
