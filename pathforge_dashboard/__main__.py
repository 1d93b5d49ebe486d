from pathforge_dashboard.cli import main

main(prog_name="pathforge-dashboard")
