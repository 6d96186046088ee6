"""What every layer needs: errors, argument checks, progress, threads and executors."""
