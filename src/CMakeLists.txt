# From the bottom up: a layer includes and links only those listed before it.
allot_layer(base)

allot_layer(classad allot_base PCRE2 Jansson m)

allot_layer(config allot_classad Uthash)

allot_layer(gpu allot_base ${CMAKE_DL_LIBS})
allot_program(condor_gpu_discovery libexec/allot/condor gpu/discovery_main.c allot_gpu)
allot_program(gpu_watcher libexec/allot gpu/watch/watcher_main.c allot_gpu)

allot_layer(job allot_config)

allot_layer(submit allot_job)

allot_layer(sched allot_job allot_gpu m)

allot_layer(shepherd allot_base)
allot_program(shepherd libexec/allot shepherd/shepherd_main.c allot_shepherd)
# It is forked twice for each job, and a fork pays for every mapping.
target_link_options(shepherd PRIVATE -Wl,-z,noseparate-code)

allot_layer(launch allot_shepherd allot_sched)

allot_layer(store allot_job SQLite)

allot_layer(pool allot_launch)
allot_program(allot-exec libexec/allot pool/wrapper_main.c allot_pool)
allot_program(allot-docker libexec/allot pool/docker_main.c allot_pool)
allot_program(pool_inventory libexec/allot pool/inventory_main.c allot_gpu)
allot_program(pool_health libexec/allot pool/health_main.c allot_pool)
allot_program(condor_gpu_utilization libexec/allot/condor pool/utilization_main.c allot_pool)

allot_layer(doctor allot_pool)

allot_layer(client allot_pool allot_submit)

allot_layer(daemon allot_client allot_submit allot_store Libevent Uthash)
allot_program(allot-daemon libexec/allot daemon/daemon_main.c allot_daemon)

allot_layer(keeper allot_client)
allot_program(pool_keeper libexec/allot keeper/keeper_main.c allot_keeper)

allot_layer(view allot_client allot_doctor)

allot_layer(cli allot_view allot_daemon)
allot_program(allot bin cli/allot_main.c allot_cli)
allot_condor_names(condor_submit condor_q condor_history condor_status condor_rm condor_hold
                   condor_release condor_qedit condor_wait condor_config_val condor_reconfig
                   condor_ssh_to_job condor_watch_q)

allot_layer(top allot_cli Ncurses Terminfo)
allot_program(top libexec/allot top/top_main.c allot_top)
