adaptd_module(offline PUBLIC adaptd::wire adaptd::config adaptd::report
  PRIVATE ${CSV_LIBRARY} Eigen3::Eigen)
