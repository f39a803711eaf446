- name: cubic
  params: {degree: 3}
- name: more data
  description: A quintic needs more than two dozen points
  params: {degree: 5}
  inputs: {training_data: data/more.csv}
