adaptd_module(offline PUBLIC adaptd::wire adaptd::config adaptd::report
  PRIVATE adaptd::sim ${CSV_LIBRARY} Eigen3::Eigen Threads::Threads)

adaptd_embed(adaptd_offline plot_asset assets/plot.html assets/plot.js)
