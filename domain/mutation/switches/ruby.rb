$gate ||= begin
  on, noted, append = (File.read({folder} + '/fault').to_i rescue -1), Hash.new, File.method(:write)
  lambda do |site, fault|
    if (on == 0 || on == fault) && !noted[site]
      noted[site] = true
      append.call({folder} + '/journal', "\n@gate " + (on == 0 ? site : 0).to_s + "\n", mode: 'a')
    end
    fault != 0 && fault == on
  end
end
