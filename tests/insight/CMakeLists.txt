kriger_test(insight)
# Every file reads the same large headers, which are most of the time to compile it.
set_target_properties(insight_test PROPERTIES UNITY_BUILD ON)
