# From the bottom up: a layer includes and links only those listed before it.
allot_layer(base)

# classad
allot_layer(classad allot_base PCRE2 Jansson m)

# config
allot_layer(config allot_classad Uthash)

# gpu
allot_layer(gpu allot_base ${CMAKE_DL_LIBS})
allot_program(condor_gpu_discovery libexec/allot/condor gpu/discovery_main.c allot_gpu)
allot_program(gpu_watcher libexec/allot gpu/watch_main.c allot_gpu)

# job
allot_layer(job allot_config)

# sched
allot_layer(sched allot_job allot_gpu m)

# launch
allot_layer(launch allot_sched PCRE2)
allot_program(shepherd libexec/allot launch/shepherd_main.c allot_launch)

# store
allot_layer(store allot_job SQLite)

# pool
allot_layer(pool allot_launch)
allot_program(allot-exec libexec/allot pool/wrapper_main.c allot_pool)
allot_program(pool_inventory libexec/allot pool/inventory_main.c allot_gpu)
allot_program(pool_health libexec/allot pool/health_main.c allot_pool)
allot_program(condor_gpu_utilization libexec/allot/condor pool/utilization_main.c allot_pool)

# doctor
allot_layer(doctor allot_pool)

# daemon
allot_layer(daemon allot_launch allot_store Libevent Uthash)
allot_program(allot-daemon libexec/allot daemon/daemon_main.c allot_daemon)

# cli
allot_layer(cli allot_daemon allot_doctor allot_pool)
allot_program(allot bin cli/allot_main.c allot_cli)
allot_condor_names(condor_reconfig)
allot_condor_names(condor_wait)
allot_condor_names(condor_submit)
allot_condor_names(condor_config_val)
allot_condor_names(condor_q condor_history condor_status condor_rm condor_hold condor_release)

# top
allot_layer(top allot_cli Ncurses Terminfo)
allot_program(top libexec/allot top/top_main.c allot_top)
